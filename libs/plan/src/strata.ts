import { hash } from 'node:crypto';
import type { SourceFile } from '#contracts';
import { Limiter } from '#runtime';
import type { FileProbe, Probe } from './file-probe.js';

const AT_ONCE = 16;

/** A stretch of the files' bytes, laid end to end, and what was found at one byte in it, chosen at random. */
interface Stratum {
  start: number;
  width: number;
  byte: number;
  probe: Probe;
}

/** From 0 up to 1. The same source gives the same sample, as far as time allows. */
function randomFor(seed: number): number {
  return hash('sha256', String(seed), 'buffer').readUIntBE(0, 6) / 2 ** 48;
}

/**
 * A stratified sample by bytes, which weights files by their size and reaches all through them. It grows by cutting
 * a stratum and drawing in the part that has no byte yet, so it is sound wherever time stops it.
 */
export class Strata {
  all: Stratum[] = [];
  /** Where each file ends. */
  private readonly ends: number[];
  private readonly probes = new Map<number, FileProbe>();
  private readonly limiter = new Limiter(AT_ONCE);

  /** @param files None is empty. */
  constructor(
    private readonly files: SourceFile[],
    private readonly open: (file: SourceFile) => FileProbe,
    private readonly isSpent: () => boolean,
  ) {
    let total = 0;
    this.ends = files.map(({ size }) => (total += size));
  }

  async begin(count: number): Promise<void> {
    const bytes = this.ends[this.ends.length - 1];
    const edge = (index: number): number => Math.floor((index * bytes) / count);
    const filled = [...Array(count).keys()].filter((index) => edge(index) < edge(index + 1));
    this.all = await Promise.all(
      filled.map((index) => this.limiter.run(() => this.draw(edge(index), edge(index + 1)))),
    );
  }

  /** Halves the strata, leaving those that are already far narrower than most. */
  halve(): Promise<void> {
    const narrow = this.ends[this.ends.length - 1] / this.all.length / 2;
    return this.refine(async (stratum) =>
      stratum.width < narrow ? [stratum] : this.cut(stratum, stratum.start + stratum.width / 2),
    );
  }

  /** Leaves no stratum across two files, so that every file is seen, and counts for just its size. */
  cutAtFiles(): Promise<void> {
    const divide = async (stratum: Stratum): Promise<Stratum[]> => {
      const [first, last] = this.filesOf(stratum);
      if (first >= last || this.isSpent()) return [stratum];
      const [left, right] = await this.cut(stratum, this.ends[(first + last - 1) >>> 1]);
      return [...(await divide(left)), ...(await divide(right))];
    };
    return this.refine(divide);
  }

  /** Two standard errors of the count, as a share of it. With one draw in each stratum, neighbours show the variance. */
  margin(): number {
    let [records, variance] = [0, 0];
    this.all.forEach((stratum, index) => {
      const { width, probe } = stratum;
      records += width * probe.density;
      const [first, last] = this.filesOf(stratum);
      if (!probe.isLocal && first === last) return;
      const neighbour = this.all[index - 1] ?? stratum;
      variance += (width * (probe.density - neighbour.probe.density)) ** 2 / 2;
    });
    return records > 0 ? (2 * Math.sqrt(variance)) / records : 0;
  }

  private async refine(divide: (stratum: Stratum) => Promise<Stratum[]>): Promise<void> {
    const parts = this.all.map((stratum) =>
      this.limiter.run(async () => (this.isSpent() ? [stratum] : divide(stratum))),
    );
    this.all = (await Promise.all(parts)).flat();
  }

  private async cut(stratum: Stratum, at: number): Promise<Stratum[]> {
    const { start, width, byte } = stratum;
    return byte < at
      ? [{ ...stratum, width: at - start }, await this.draw(at, start + width)]
      : [await this.draw(start, at), { ...stratum, start: at, width: start + width - at }];
  }

  private async draw(start: number, end: number): Promise<Stratum> {
    const width = end - start;
    const byte = start + width * randomFor(start + end);
    const index = this.fileAt(byte);
    if (!this.probes.has(index)) this.probes.set(index, this.open(this.files[index]));
    const probe = await this.probes.get(index)!.at(Math.floor(byte) - (this.ends[index - 1] ?? 0));
    return { start, width, byte, probe };
  }

  private filesOf({ start, width }: Stratum): [first: number, last: number] {
    return [this.fileAt(start), this.fileAt(Math.ceil(start + width) - 1)];
  }

  private fileAt(byte: number): number {
    let low = 0;
    for (let high = this.ends.length - 1; low < high;) {
      const middle = (low + high) >>> 1;
      if (this.ends[middle] > byte) high = middle;
      else low = middle + 1;
    }
    return low;
  }
}
