import zlib from 'node:zlib';
import type { CompressionCodec, Compressors, SchemaElement } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { decompressPage, readDataPage } from 'hyparquet/src/datapage.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import type { ColumnDecoder, DataReader, Encoding, PageHeader } from 'hyparquet/src/types.js';
import { FileError } from '#runtime';
import { checkDeltas, readRuns } from './parquet-guards.js';
import type { Render } from './parquet-values.js';

/** A column of the schema that holds values. */
export interface Leaf {
  readonly name: string;
  readonly element: SchemaElement;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
  readonly render: Render;
}

/** A page's value as JSON, rendered only when its row is. */
export type Values = (index: number) => string | undefined;

export interface Page {
  /** Entries, nulls included. A level array is empty where the schema allows only level 0. */
  readonly count: number;
  readonly definitions: Uint8Array;
  readonly repetitions: Uint8Array;
  readonly values: Values;
}

const CACHED_DICTIONARY_SIZE = 4096;
const STRETCH_BYTES = 8192;
/** The WebAssembly decoder never gives memory back, so larger Snappy pages go to hyparquet's own. */
const MAX_WASM_PAGE_BYTES = 8_000_000;

type Inflate = (input: Uint8Array, options: { maxOutputLength: number; chunkSize: number }) => Uint8Array;

function native(inflate: Inflate): Compressors['GZIP'] {
  return (input, length) => inflate(input, { maxOutputLength: length, chunkSize: Math.max(64, length + 1) });
}

const { zstdDecompressSync } = zlib as { zstdDecompressSync?: Inflate };
const CODECS: Compressors = {
  ...compressors,
  GZIP: native(zlib.gunzipSync),
  BROTLI: native(zlib.brotliDecompressSync),
  ZSTD: zstdDecompressSync ? native(zstdDecompressSync) : compressors.ZSTD,
};

export function entryCount(header: PageHeader): number {
  return (
    (header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header)?.num_values ?? 0
  );
}

/** About how much memory the page takes once it is decoded. */
export function decodedBytes(header: PageHeader, leaf: Leaf): number {
  const encoding = (header.data_page_header ?? header.data_page_header_v2)?.encoding ?? 'PLAIN';
  const objectPerValue = isBytes(leaf) && encoding !== 'PLAIN' && !encoding.endsWith('_DICTIONARY');
  const size = Math.max(header.uncompressed_page_size, header.compressed_page_size);
  return size + entryCount(header) * (objectPerValue ? 120 : 6);
}

export function decodeDictionary(
  body: Buffer,
  header: PageHeader,
  codec: CompressionCodec,
  leaf: Leaf,
): Values {
  verify(body, header);
  const count = entryCount(header);
  const values = decodeValues(inflate(body, header.uncompressed_page_size, codec), 'PLAIN', count, leaf);
  const cache = new Array<string | undefined>(count <= CACHED_DICTIONARY_SIZE ? count : 0).fill(undefined);
  return (index) => {
    if (index >= count) throw new Error('a value is missing from its dictionary');
    return cache.length > 0 ? (cache[index] ??= values(index)) : values(index);
  };
}

export function decodePage(
  body: Buffer,
  header: PageHeader,
  codec: CompressionCodec,
  leaf: Leaf,
  dictionary?: Values,
): Page {
  verify(body, header);
  const { data_page_header: v1, data_page_header_v2: v2, uncompressed_page_size: size } = header;
  const count = entryCount(header);
  // Version 1 compresses the levels with the values; version 2 leaves them plain and states their lengths.
  const bytes = v2 ? body : inflate(body, size, codec);
  const reader = readerOf(bytes);
  const levels = (max: number, encoding?: Encoding, length?: number): Uint8Array => {
    const output = new Uint8Array(max > 0 ? count : 0);
    if (max > 0 && encoding === 'BIT_PACKED') throw unsupported('the retired BIT_PACKED encoding');
    if (max > 0) readRuns(reader, 32 - Math.clz32(max), output, length);
    else reader.offset += length ?? 0;
    return output;
  };
  const repetitions = levels(
    leaf.maxRepetition,
    v1?.repetition_level_encoding,
    v2?.repetition_levels_byte_length,
  );
  const definitions = levels(
    leaf.maxDefinition,
    v1?.definition_level_encoding,
    v2?.definition_levels_byte_length,
  );
  const present = leaf.maxDefinition > 0 ? countOf(definitions, leaf.maxDefinition) : count;
  if (present === 0) return { count, definitions, repetitions, values: () => undefined };

  let data = bytes.subarray(reader.offset);
  if (v2 && v2.is_compressed !== false) data = inflate(data, size - reader.offset, codec);
  const encoding = (v1 ?? v2)?.encoding ?? 'PLAIN';
  const values = encoding.endsWith('_DICTIONARY')
    ? lookUp(data, present, dictionary)
    : decodeValues(data, encoding, present, leaf);
  return { count, definitions, repetitions, values };
}

export function countOf(levels: Uint8Array, level: number): number {
  let count = 0;
  for (let index = 0; index < levels.length; index++) if (levels[index] === level) count++;
  return count;
}

export function readerOf(bytes: Uint8Array): DataReader {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

export function unsupported(what: string): FileError {
  return new FileError(
    'UnsupportedParquet',
    `The Parquet file uses ${what}, which cannot be read. Write it without.`,
  );
}

function verify(body: Buffer, { crc }: PageHeader): void {
  if (crc !== undefined && zlib.crc32(body) !== crc >>> 0)
    throw new Error('a page does not match its checksum');
}

function inflate(bytes: Buffer, size: number, codec: CompressionCodec): Buffer {
  if (codec !== 'UNCOMPRESSED' && !CODECS[codec]) throw unsupported(`${codec} compression`);
  if (size === 0) return Buffer.alloc(0);
  // The WebAssembly decoder takes the size on trust, and would make up the difference from an earlier page.
  if (codec === 'SNAPPY' && readVarInt(readerOf(bytes)) !== size)
    throw new Error('a page is not of its stated size');
  return asBuffer(
    decompressPage(bytes, size, codec, codec === 'SNAPPY' && size > MAX_WASM_PAGE_BYTES ? {} : CODECS),
  );
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function isBytes({ element: { type } }: Leaf): boolean {
  return type === 'BYTE_ARRAY' || type === 'FIXED_LEN_BYTE_ARRAY' || type === 'INT96';
}

function lookUp(data: Buffer, count: number, dictionary?: Values): Values {
  if (!dictionary) throw new Error('a dictionary is missing');
  const width = data[0];
  const indexes = new (width > 16 ? Uint32Array : Uint16Array)(count);
  if (width !== 0) readRuns(readerOf(data.subarray(1)), width, indexes, data.length - 1);
  return (index) => dictionary(indexes[index]);
}

function decodeValues(data: Buffer, encoding: Encoding, count: number, leaf: Leaf): Values {
  const { element, render } = leaf;
  if (encoding === 'PLAIN' && isBytes(leaf)) return plainBytes(data, count, leaf);
  if (encoding === 'RLE' && element.type === 'BOOLEAN') {
    const bits = new Uint8Array(count);
    readRuns(readerOf(data), 1, bits);
    return (index) => render((bits[index] === 1) as never);
  }
  if (encoding.startsWith('DELTA_')) checkDeltas(readerOf(data), encoding, count);
  // The levels are read already, so hyparquet is shown a column that has none.
  const decoder = { type: element.type, element, schemaPath: [] } as unknown as ColumnDecoder;
  const levels = { definition_level_encoding: 'RLE', repetition_level_encoding: 'RLE' } as const;
  const { dataPage } = readDataPage(data, { num_values: count, encoding, ...levels }, decoder);
  if (encoding === 'PLAIN' && ArrayBuffer.isView(dataPage) && dataPage.byteLength > data.length)
    throw overrun();
  if (isBytes(leaf))
    return (index) => render(asBuffer(dataPage[index] as Uint8Array).toString('latin1') as never);
  return (index) => render(dataPage[index] as never);
}

/** Slices of one string cost far less time and memory than an array of bytes for each value. */
function plainBytes(data: Buffer, count: number, { element, render }: Leaf): Values {
  const slice = slicer(data);
  if (element.type !== 'BYTE_ARRAY') {
    const width = element.type === 'INT96' ? 12 : (element.type_length ?? 0);
    if (width * count > data.length) throw overrun();
    return (index) => render(slice(index * width, (index + 1) * width) as never);
  }
  const starts = new Uint32Array(count + 1);
  const { view } = readerOf(data);
  for (let index = 0, at = 0; index < count; index++) {
    at += 4 + view.getUint32(at, true);
    if (at > data.length) throw overrun();
    starts[index + 1] = at;
  }
  return (index) => render(slice(starts[index] + 4, starts[index + 1]) as never);
}

/** Gives bytes as Latin-1, from a moving stretch of text: a copy of the whole page would double its memory. */
function slicer(data: Buffer): (start: number, end: number) => string {
  let text = '';
  let base = 0;
  return (start, end) => {
    if (start < base || end > base + text.length) {
      // A dictionary is read in no order, and a stretch would be wasted on it.
      const inOrder = start >= base && start <= base + text.length + 4;
      text = data.toString('latin1', start, inOrder ? Math.max(end, start + STRETCH_BYTES) : end);
      base = start;
    }
    return text.slice(start - base, end - base);
  };
}

function overrun(): Error {
  return new Error('a page is shorter than its values');
}
