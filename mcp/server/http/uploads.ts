// A large body counts against its caller's quota while it is on its way.
import type { ServerResponse } from 'node:http';
import { Transform, type Readable } from 'node:stream';
import { LIMITS } from '../../protocol/limits.ts';
import { Reservation, tryAgain, type Quota } from '../../protocol/quota.ts';

export interface Upload {
  /** What to read the body from. */
  body: Readable;
  reservation?: Reservation;
}

/** A body that declares its length is refused before it is read, and any other body once it has grown too large. */
export function meterUpload(body: Readable, response: ServerResponse, quota: Quota, quotaKey: string): Upload {
  const { headers } = response.req;
  const declared = Number(headers['content-length'] ?? 0);
  const needless = !headers['transfer-encoding'] && (declared < LIMITS.smallBytes || declared > LIMITS.messageBytes);
  if (needless || response.closed) return { body };
  const reservation = new Reservation(quota, quotaKey);
  const excess = reservation.grow(declared);
  if (excess) throw tryAgain(excess);
  response.once('close', () => reservation.release());
  if (declared > 0) return { body, reservation };
  const meter = new Transform({
    transform(chunk: Buffer, _encoding, next) {
      // What comes after an early answer is read only to be thrown away, and nothing would release it.
      if (response.closed) return next();
      const passed = reservation.grow(chunk.length);
      next(passed ? tryAgain(passed) : null, chunk);
    },
  });
  // Fastify stops listening for errors after one of its own, such as a body past the limit.
  return { body: body.pipe(meter.on('error', () => {})), reservation };
}
