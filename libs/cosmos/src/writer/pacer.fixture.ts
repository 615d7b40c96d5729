import { Pacer } from './pacer.js';

/** Writers that always have work, against one partition's token bucket, in simulated time. */
export function simulate({
  ruAt,
  writers = [{ from: 0, to: Infinity }],
  cost = 10,
  latency = 20,
  noise = 0,
  fixedWindow = false,
  startsEmpty = false,
  seconds = 60,
  seed = 1,
}) {
  const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const states = writers.map((writer) => ({ ...writer, pacer: new Pacer(writer.from * 1000), flying: [] }));
  const total = { provisioned: 0, used: 0, sent: 0, throttled: 0 };
  let bucket = startsEmpty ? -ruAt(0) / 500 : ruAt(0);
  for (let now = 0; now < seconds * 1000; now++) {
    const ru = ruAt(now / 1000);
    total.provisioned += ru / 1000;
    if (!fixedWindow) bucket = Math.min(ru, bucket + ru / 1000);
    else if (now % 1000 === 0) bucket = Math.min(ru, bucket + ru);
    for (const state of states) {
      const { from, to, pacer, flying } = state;
      // The process is busy with other things now and then, most of all while it starts.
      if (random() < (now - from * 1000 < 2000 ? 0.01 : 0.0005)) state.busyUntil = now + random() * 150;
      if (now < state.busyUntil) continue;
      while (flying[0]?.at <= now) pacer.observe(now, flying.shift().result);
      if (now < from * 1000 || now >= to * 1000 || flying.length >= 8 || random() < 0.3) continue;
      if (pacer.wait(now) > 0) continue;
      const sent = pacer.batchSize;
      const result = {
        sent,
        estimate: pacer.spend(sent),
        accepted: 0,
        charge: 0,
        throttled: 0,
        retryAfterMs: 0,
      };
      for (let index = 0; index < sent; index++) {
        if (bucket <= 0 || random() < noise) {
          result.throttled++;
          const refill = fixedWindow ? 1000 - (now % 1000) : ((cost - bucket) / ru) * 1000;
          result.retryAfterMs = Math.min(1000, Math.max(10, refill));
        } else {
          const charge = cost * (0.8 + random() * 0.4);
          bucket -= charge;
          result.charge += charge;
          result.accepted++;
        }
      }
      total.used += result.charge;
      total.sent += sent;
      total.throttled += result.throttled;
      flying.push({ at: now + latency, result });
    }
  }
  return { used: total.used / total.provisioned, throttled: total.throttled / total.sent };
}
