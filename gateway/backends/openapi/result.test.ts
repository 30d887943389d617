import { expect, test } from 'vitest';
import { resultOf } from './result.ts';

test("a link to the next page does not repeat the query of the server's url", () => {
  const response = { status: 204, headers: { link: '</a?key=secret&page=2>; rel="next"' }, body: Buffer.alloc(0) };
  expect(resultOf(response, 'list', '/?key=secret').content).toEqual([
    { type: 'text', text: 'HTTP 204 No Content\nlink: </a?page=2>; rel="next"' },
  ]);
});
