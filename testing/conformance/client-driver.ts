// What the suite runs as its client. It hands the scenario to the test, whose one gateway plays them all.
const [, , player = '', url] = process.argv;
const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
await fetch(player, { method: 'POST', body: JSON.stringify({ scenario, url, context: JSON.parse(context) }) });
