// The live socket. It reconnects for ever, and abandons a socket that has gone quiet, so that
// nothing held up on the way is shown as new.

import { isLoggedOut } from "./server.js";

/** Everything is sent each second. What is older than this is no longer shown. */
export const STALE_MS = 3500;
const RETRY_MS = 1000;

export class Link {
  #socket;
  #timer;
  #heard = performance.now();
  #brokerError = null;
  #loggedOut = false;

  constructor(path, receive) {
    this.url = `${location.origin.replace("http", "ws")}${path}`;
    this.receive = receive;
    this.#connect();
  }

  /** What is broken between this page and the broker: {label, advice}, or null. */
  fault(now) {
    if (now - this.#heard > STALE_MS) {
      // A reload with no network would leave the browser's error page, which sounds nothing.
      return this.#loggedOut
        ? { label: "This screen is logged out", advice: "Reload the page to log in" }
        : { label: "No link to the display server", advice: "Check the network. It reconnects by itself" };
    }
    return this.#brokerError && { label: "No link to the broker", advice: this.#brokerError };
  }

  #connect() {
    this.#socket = new WebSocket(this.url);
    this.#socket.onclose = async () => {
      this.#reconnectIn(RETRY_MS);
      this.#loggedOut = await isLoggedOut();
    };
    this.#socket.onopen = () => (this.#loggedOut = false);
    this.#socket.onmessage = (event) => {
      const { topic, data } = JSON.parse(event.data);
      if (topic === "beat") {
        this.#socket.send("");
        [this.#heard, this.#brokerError] = [performance.now(), data.broker_error];
        this.#reconnectIn(STALE_MS);
      }
      this.receive(topic, data, performance.now());
    };
    this.#reconnectIn(2 * STALE_MS);
  }

  #reconnectIn(milliseconds) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.close();
      this.#connect();
    }, milliseconds);
  }

  close() {
    clearTimeout(this.#timer);
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }
}
