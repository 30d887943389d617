// Tool search with the model that the image carries, in a cluster that reaches no hub.
import { expect, test } from 'vitest';
import { DEFAULT_MODEL } from '../search/models/download.ts';
import { isFetched } from '../search/testing/models.ts';
import { callText, connectAs, httpFixture, sharedInstall, workspace } from './install/index.ts';

const cortex = sharedInstall();

test.skipIf(!isFetched(DEFAULT_MODEL))('a search finds a tool that shares no word with the query', async () => {
  const tools = { overrides: [{ name: 'count', description: 'Temperature and chance of rain in a city.' }] };
  await cortex.deploy(
    httpFixture('fixture', { tools }),
    workspace('finder', { servers: [{ name: '*' }], toolSearch: true }),
  );
  await using client = await connectAs(cortex, 'finder');
  const search = async () =>
    JSON.parse(await callText(client, 'cortex_search_tools', { query: 'will it be sunny', limit: 1 }));
  await expect.poll(search).toEqual({ tools: [expect.objectContaining({ name: 'fixture_count' })] });
});
