import { once } from 'node:events';
import { createServer } from 'node:http';
import { HttpPool } from './http.js';

test('requests go through HTTPS_PROXY', async () => {
  const asked = [];
  const proxy = createServer().on('connect', (request, socket) => {
    asked.push(request.url);
    socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  process.env.https_proxy = `http://127.0.0.1:${proxy.address().port}`;
  process.env.no_proxy = '';
  const pool = new HttpPool(5000);
  try {
    await expect(
      pool.send({ origin: 'https://127.0.0.2:8443', path: '/', method: 'GET', headers: {} }),
    ).rejects.toThrow('502');
    expect(asked).toEqual(['127.0.0.2:8443']);
  } finally {
    await pool.close();
    proxy.close();
  }
});

test('a request that is no longer wanted once its connection is ready sends nothing', async () => {
  const paths = [];
  const server = createServer((request, response) => (paths.push(request.url), response.end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const pool = new HttpPool(5000);
  const request = {
    origin: `http://127.0.0.1:${server.address().port}`,
    method: 'POST',
    headers: {},
    body: 'x',
  };
  let wanted = true;
  const withdrawn = pool.send({ ...request, path: '/withdrawn', isWanted: () => wanted });
  wanted = false;
  await expect(withdrawn).rejects.toThrow('withdrawn');
  await pool.send({ ...request, path: '/wanted', isWanted: () => true });
  expect(paths).toEqual(['/wanted']);
  await pool.close();
  server.close();
});
