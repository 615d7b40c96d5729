import type { Doc } from '#mapping';
import { unless } from './containers.js';
import type { ContainerName, Cosmos } from './cosmos.js';
import { keyHeader } from './query/container-reader.js';
import { answerIn } from './writer/protocol.js';

/** Whether a document has this id and key, by one point read. The SDK's own cannot name an id that holds `?`. */
export async function documentExists(
  cosmos: Cosmos,
  { database, container }: ContainerName,
  { id, key }: Pick<Doc, 'id' | 'key'>,
): Promise<boolean> {
  const link = `dbs/${database}/colls/${container}/docs`;
  const path = `/${encodeURI(link)}/${encodeURIComponent(id)}`;
  const read = async (): Promise<true> => {
    const signed = await cosmos.authorizer.headersFor('GET', `${link}/${id}`);
    const headers = { 'x-ms-version': '2020-07-15', ...keyHeader(key), ...signed };
    const answer = answerIn(await cosmos.send({ path, method: 'GET', headers }));
    if (answer.statusCode < 300) return true;
    const { statusCode: code, subStatusCode: substatus, retryAfterMilliseconds: retryAfterInMs } = answer;
    throw Object.assign(new Error(answer.message), { code, substatus, retryAfterInMs });
  };
  return (await unless([404], cosmos.withRetry(read))) ?? false;
}
