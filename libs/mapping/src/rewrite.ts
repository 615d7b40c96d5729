import { CLOSE_BRACE, COMMA, isSpace, OPEN_BRACE } from './json/ascii.js';
import type { Field } from './json/field.js';
import { area, isPresent } from './json/scanner.js';
import { showPath } from './paths.js';
import { RecordError } from './record-error.js';

/** Rewritten records share slabs, since an allocation for each would cost more than the rewriting. */
const SLAB_BYTES = 128 * 1024;
const memory = area.buffer;
const output = { slab: Buffer.alloc(0), start: 0, at: 0 };

function reserve(bytes: number): void {
  if (output.at + bytes <= output.slab.length) return;
  const slab = Buffer.allocUnsafeSlow(Math.max(SLAB_BYTES, 2 * (output.at - output.start) + bytes + 1024));
  output.at = output.slab.copy(slab, 0, output.start, output.at);
  output.start = 0;
  output.slab = slab;
}

function copy(start: number, end: number): void {
  reserve(end - start);
  const { slab, at } = output;
  if (end - start > 32) slab.set(new Uint8Array(memory, start, end - start), at);
  else for (let index = start; index < end; index++) slab[at + index - start] = area[index];
  output.at = at + end - start;
}

function put(byte: number): void {
  reserve(1);
  output.slab[output.at++] = byte;
}

function write(text: string): void {
  reserve(3 * text.length);
  const { slab, at } = output;
  let index = 0;
  if (text.length < 24) {
    for (; index < text.length && text.charCodeAt(index) < 0x80; index++)
      slab[at + index] = text.charCodeAt(index);
  }
  output.at = at + (index === text.length ? index : slab.write(text, at));
}

function hasValue(field: Field): boolean {
  return field.value !== undefined || field.children.some(hasValue);
}

/** The first edited child that starts at `from` or later. */
function nextChild(parent: Field, from: number): Field | undefined {
  let next: Field | undefined;
  for (const child of parent.children) {
    if (!child.edited || !isPresent(child) || child.member < from) continue;
    if (next === undefined || child.member < next.member) next = child;
  }
  return next;
}

/** Writes the members that the object has, without its closing brace. */
function writeMembers(parent: Field): void {
  let at = parent.start;
  for (let from = at, child; (child = nextChild(parent, from)); from = child.end) {
    if (child.value !== undefined) {
      copy(at, child.start);
      write(child.value);
      at = child.end;
    } else if (child.remove) {
      copy(at, child.member);
      for (at = child.end; isSpace(area[at]);) at++;
      if (area[at] === COMMA) at++;
    } else if (child.children.length > 0 && area[child.start] === OPEN_BRACE) {
      copy(at, child.start);
      writeObject(child);
      at = child.end;
    } else if (hasValue(child)) {
      throw new RecordError(`'${showPath(child.path)}' is not an object, so no field can be set inside it.`);
    }
  }
  copy(at, parent.end - 1);
  while (isSpace(output.slab[output.at - 1])) output.at--;
  if (output.slab[output.at - 1] === COMMA) output.at--;
}

function writeObject(parent: Field): void {
  if (isPresent(parent)) writeMembers(parent);
  else put(OPEN_BRACE);
  for (const child of parent.children) {
    if (!child.edited || isPresent(child) || !hasValue(child)) continue;
    if (output.slab[output.at - 1] !== OPEN_BRACE) put(COMMA);
    write(child.label);
    if (child.value === undefined) writeObject(child);
    else write(child.value);
  }
  put(CLOSE_BRACE);
}

/** The record scanned last, with each field's `value` and `remove` applied. All other values keep their bytes. */
export function rewrite(root: Field): Buffer {
  output.start = output.at;
  writeObject(root);
  return output.slab.subarray(output.start, output.at);
}
