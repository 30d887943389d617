// Reads a reply whose sender is not trusted to keep it short.

/** Gives undefined, and stops reading, once the body is longer than `maxBytes`. */
export async function textWithin(body: AsyncIterable<Buffer>, maxBytes: number): Promise<string | undefined> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    length += chunk.length;
    if (length > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}
