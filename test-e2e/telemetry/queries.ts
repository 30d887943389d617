// The dashboard's queries, as Grafana fills them in: with "All", and with one choice of each variable.
import dashboard from '../../manifests/platform/dashboards/cortex.json' with { type: 'json' };

export const dashboardVariables = dashboard.templating.list.filter(({ type }) => type === 'query');

const choices = [
  Object.fromEntries(dashboardVariables.map(({ name, allValue }) => [name, allValue])),
  { server: 'files', tool: '(count|test_error_handling)', workspace: 'alice' },
];

export const dashboardQueries = dashboard.panels
  .flatMap(({ targets = [] }) => targets)
  .flatMap(({ expr }) =>
    choices.map((choice) => expr.replace(/\$(\w+)/g, (_, name) => ({ ...choice, __rate_interval: '2m' })[name])),
  );
