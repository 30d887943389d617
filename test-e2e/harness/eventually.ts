import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats an attempt until it stops throwing. */
export async function eventually<T>(goal: string, attempt: () => Promise<T>, seconds = 90): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  // The pause grows, since an attempt often starts kubectl, which takes the CPU from what is waited for.
  for (let pause = 100; ; pause = Math.min(pause * 1.3, 1000)) {
    try {
      return await attempt();
    } catch (cause) {
      if (Date.now() > deadline) throw new Error(`Waited ${seconds} s for ${goal}`, { cause });
      await sleep(pause);
    }
  }
}
