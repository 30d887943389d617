// The variables that a server gets from the shell of `cortex dev`. All others stay out, since they may be credentials.
import { CA_VARIABLES } from '../../net/certificates.ts';
import { proxyVariables } from '../../net/proxies.ts';

const NAMES = new Set(
  [
    ['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'TERM', 'TMPDIR', 'TZ', 'LANG', 'LANGUAGE'],
    ['SSL_CERT_DIR', ...CA_VARIABLES],
    ['DISPLAY', 'WAYLAND_DISPLAY', 'XAUTHORITY', 'DBUS_SESSION_BUS_ADDRESS'],
    ['DOCKER_HOST', 'DOCKER_CONTEXT', 'DOCKER_CONFIG', 'DOCKER_CERT_PATH', 'DOCKER_TLS_VERIFY'],
    ['CONTAINER_HOST', 'CONTAINER_CONNECTION', 'CONTAINERS_CONF', 'CONTAINERS_STORAGE_CONF'],
  ].flat(),
);

export const isInherited = (name: string): boolean => NAMES.has(name) || /^(XDG|LC)_/.test(name);

export const inheritedVariables = (): Record<string, string> => ({
  ...Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) => (value && isInherited(name) ? [[name, value]] : [])),
  ),
  ...proxyVariables(process.env),
});
