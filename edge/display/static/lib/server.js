// Requests to the display's own server.

const TIMEOUT_MS = 12000;
const RENEW_LOGIN_MS = 3600 * 1000;

class Refusal extends Error {}

/** The answer's JSON. Throws an Error whose message is fit to show. */
export async function request(path, body) {
  try {
    const response = await fetch(path, {
      signal: AbortSignal.timeout(TIMEOUT_MS),
      ...(body && { method: "POST", body: JSON.stringify(body) }),
    });
    if (!response.ok) throw new Refusal(await response.text(), { cause: response.status });
    return response.status === 204 ? null : await response.json();
  } catch (error) {
    throw error instanceof Refusal ? error : new Error("The display's server cannot be reached.");
  }
}

/** Labels, units and ranges from the Python definitions, and this server's options. */
export const setup = await request("/api/setup");

/** A refused socket does not say why, but a request does. */
export async function isLoggedOut() {
  return setup.login && request("/api/setup").then(() => false, (error) => error.cause === 401);
}

// A failure needs no handling here: the watchdog sounds when the server is gone.
if (setup.login) setInterval(() => request("/api/setup").catch(() => {}), RENEW_LOGIN_MS);
