import { UsageError } from '#runtime';
import { AccessPolicy } from './access-policy.js';

const TOKEN = '0123456789abcdef';

function statusFor(access, headers) {
  try {
    access.checkHost(headers);
    access.checkCaller(headers);
    return 200;
  } catch (error) {
    return error.status;
  }
}

describe('AccessPolicy', () => {
  it.each(['127.0.0.1', '127.8.8.8', '::1', 'localhost'])('needs no token on %s', (host) => {
    expect(new AccessPolicy(host).disabledReason).toBeUndefined();
  });

  it.each(['0.0.0.0', '::', '192.0.2.1', '127.0.0.1.example'])('serves nothing on %s without one', (host) => {
    expect(new AccessPolicy(host).disabledReason).toContain('--dashboard-token');
    expect(statusFor(new AccessPolicy(host), { host: 'localhost' })).toBe(404);
    expect(new AccessPolicy(host, TOKEN).disabledReason).toBeUndefined();
  });

  it.each([TOKEN.slice(1), `${TOKEN} x`, `${TOKEN}é`])(
    'refuses the token %s without repeating it',
    (token) => {
      expect(() => new AccessPolicy('127.0.0.1', token)).toThrow(UsageError);
      expect(() => new AccessPolicy('127.0.0.1', token)).not.toThrow(token);
    },
  );

  it.each([
    [{ host: 'localhost:9' }, 200],
    [{ host: '[::1]:9' }, 200],
    [{ host: '127.0.0.1:9', origin: 'http://127.0.0.1:9' }, 200],
    [{ host: '127.0.0.1:9', 'sec-fetch-site': 'same-origin' }, 200],
    [{}, 403],
    [{ host: 'rebound.example:9', 'sec-fetch-site': 'same-origin' }, 403],
    [{ host: 'localhost.example' }, 403],
    [{ host: '127.0.0.1:9', origin: 'http://127.0.0.1:10' }, 403],
    [{ host: '127.0.0.1:9', origin: 'null' }, 403],
    [{ host: '127.0.0.1:9', 'sec-fetch-site': 'same-site' }, 403],
    [{ host: '127.0.0.1:9', 'sec-fetch-site': 'cross-site' }, 403],
  ])('without a token, answers %j with %i', (headers, status) => {
    expect(statusFor(new AccessPolicy('127.0.0.1'), headers)).toBe(status);
  });

  it.each([
    [{ authorization: `Bearer ${TOKEN}` }, 200],
    [{ authorization: `Bearer ${TOKEN}`, host: 'tracker:8080' }, 200],
    [
      { authorization: `Bearer ${TOKEN}`, origin: 'https://proxy.example', 'sec-fetch-site': 'same-origin' },
      200,
    ],
    [{ authorization: `Bearer ${TOKEN}`, origin: 'https://other.example' }, 403],
    [{ authorization: `Bearer ${TOKEN}0` }, 401],
    [{ authorization: TOKEN }, 401],
    [{}, 401],
  ])('with a token, even on loopback, answers %j with %i', (headers, status) => {
    expect(statusFor(new AccessPolicy('127.0.0.1', TOKEN), { host: 'localhost', ...headers })).toBe(status);
  });
});
