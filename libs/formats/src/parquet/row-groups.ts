import type { ByteSource } from '#contracts';

/** The rows of each row group of a Parquet file, from its footer. */
export async function readRowGroups(source: ByteSource): Promise<number[]> {
  const { ParquetFile, SourceFailure } = await import('./parquet-file.js');
  const { groups } = await new ParquetFile(source).footer().catch((error: unknown) => {
    throw error instanceof SourceFailure ? error.cause : error;
  });
  return groups.map((group) => group.rows);
}
