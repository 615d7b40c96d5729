import { answerOf, streamQuery, type ContainerReader, type QueryRequest } from '#cosmos';
import { messageOf, printable, UsageError } from '#runtime';

/** JSON has tabs and line ends only between tokens, and any other control character only in a string. */
function lineOf(row: string): string {
  return printable(row.replace(/[\t\r\n]\s*/g, ''));
}

/** A query's rows in batches, none empty. Each row is one line of JSON that is safe for a terminal. */
export async function* queryLines(reader: ContainerReader, request: QueryRequest): AsyncGenerator<string[]> {
  try {
    for await (const rows of streamQuery(reader, request)) if (rows.length > 0) yield rows.map(lineOf);
  } catch (error) {
    if (answerOf(error)?.statusCode !== 400) throw error;
    const [message] = messageOf(error).split(/,?\s*ActivityId:/);
    throw new UsageError(`Cosmos DB refused the query: ${message}`);
  }
}
