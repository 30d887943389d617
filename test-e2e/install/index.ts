// What the tests need to install Cortex and to use it as people do.
export { callText, connectAs, connectWith, PUBLIC_HOST, tokenOf, toolNames } from './clients.ts';
export { imageEntry, install, NAMESPACE, sharedInstall, type InstallOptions } from './kustomize.ts';
export { CALL_MS, keepTrying, startLoad, type Lane } from './load.ts';
export { namespaceOf, readyOf, type Namespace } from './namespace.ts';
export {
  configMap,
  FIXTURE,
  fromSecret,
  httpFixture,
  secret,
  server,
  stdio,
  stdioFixture,
  workspace,
} from './resources.ts';
