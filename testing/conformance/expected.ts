import type { Revision } from './run.ts';

const inBothRevisions = {
  'completion-complete': 2,
  'dns-rebinding-protection': 2,
  'json-schema-2020-12': 8,
  'prompts-get-embedded-resource': 2,
  'prompts-get-simple': 2,
  'prompts-get-with-args': 2,
  'prompts-get-with-image': 2,
  'prompts-list': 2,
  'resources-list': 2,
  'resources-read-binary': 2,
  'resources-read-text': 2,
  'resources-templates-read': 2,
  // One fewer from a server that answers a list with JSON, as there is then no stream to check.
  'server-sse-multiple-streams': 2,
  'tools-call-audio': 2,
  'tools-call-embedded-resource': 2,
  'tools-call-error': 2,
  'tools-call-image': 2,
  'tools-call-mixed-content': 2,
  'tools-call-simple-text': 2,
  'tools-call-with-progress': 2,
};

/** The suite's tenth scenario for tasks, `tasks-status-notifications`, skips its one check whatever the server does. */
export const TASK_CHECKS = {
  'tasks-capability-negotiation': 5,
  'tasks-dispatch-and-envelope': 9,
  'tasks-lifecycle': 9,
  'tasks-mrtr-composition': 2,
  'tasks-mrtr-input': 4,
  'tasks-request-headers': 5,
  'tasks-request-state-removal': 3,
  'tasks-required-task-error': 3,
  'tasks-wire-fields': 4,
};

/**
 * The checks that pass in each scenario that we hold to: all that are scored, and the unscored ones but for tasks and
 * SSE polling. Counts matter because some scenarios report no failure against a dead port.
 */
export const EXPECTED_CHECKS: Record<Revision, Record<string, number>> = {
  '2025-11-25': {
    ...inBothRevisions,
    'elicitation-sep1034-defaults': 6,
    'elicitation-sep1330-enums': 6,
    'logging-set-level': 2,
    ping: 2,
    'resources-subscribe': 2,
    'resources-unsubscribe': 2,
    'server-initialize': 3,
    'server-session-lifecycle': 3,
    'tools-call-elicitation': 2,
    'tools-call-sampling': 2,
    'tools-call-with-logging': 2,
    'tools-list': 3,
  },
  '2026-07-28': {
    ...inBothRevisions,
    caching: 8,
    'http-custom-header-server-validation': 10,
    'http-header-validation': 14,
    'input-required-result-basic-elicitation': 3,
    'input-required-result-basic-list-roots': 3,
    'input-required-result-basic-sampling': 3,
    'input-required-result-capability-check': 2,
    'input-required-result-ignore-extra-params': 2,
    'input-required-result-missing-input-response': 2,
    'input-required-result-multi-round': 4,
    'input-required-result-multiple-input-requests': 3,
    'input-required-result-non-tool-request': 3,
    'input-required-result-request-state': 3,
    'input-required-result-result-type': 2,
    'input-required-result-tampered-state': 2,
    'input-required-result-unsupported-methods': 2,
    'input-required-result-validate-input': 3,
    'sep-2164-resource-not-found': 4,
    'server-stateless': 30,
    'tools-list': 4,
  },
};
