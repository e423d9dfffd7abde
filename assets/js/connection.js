import { Emitter } from "./emitter.js";
import { recall, remember } from "./preferences.js";

export const LOST = "the connection to Otherwords is lost; check that it is still running";
const WRONG_PASSWORD = 4401;
const RETRY_MS = 1000;

const refusal = (message) => Object.assign(new Error(message), { refused: true });

/** The random name by which a shared server knows this browser's explorations. */
function visitorName() {
  const fresh = () =>
    [...crypto.getRandomValues(new Uint32Array(5))]
      .map((n) => n.toString(36).padStart(7, "0"))
      .join("");
  if (!recall("visitor")) remember("visitor", fresh());
  return recall("visitor");
}

/**
 * The socket to the server. Emits "open", "close", "locked" if it needs a password, and
 * "frame" with each frame.
 * If a frame is missed it connects again, and whoever hears "open" asks for a snapshot.
 */
export class Connection extends Emitter {
  password = "";
  #socket;
  #asked = new Map();
  #keys = 0;

  connect() {
    const url = new URL("page/socket", document.baseURI);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    this.#socket = socket;
    let expected = 1;
    socket.onopen = () => socket.send(JSON.stringify([visitorName(), this.password]));
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.number !== expected++) return socket.close();
      if (frame.number === 1) this.emit("open");
      const answers = (frame.answers ?? []).map((answer) => {
        const question = this.#asked.get(answer.key);
        this.#asked.delete(answer.key);
        return { ...answer, ...question };
      });
      this.emit("frame", { ...frame, answers });
      for (const { error, result, resolve, reject } of answers) {
        if (error) reject(refusal(error));
        else resolve(result);
      }
    };
    socket.onclose = ({ code }) => {
      if (code === WRONG_PASSWORD) return this.emit("locked");
      for (const { reject } of this.#asked.values()) reject(refusal(LOST));
      this.#asked.clear();
      this.emit("close");
      setTimeout(() => this.connect(), RETRY_MS);
    };
  }

  /** Run one of the server's commands. `notes` come back with its answer, in the frame. */
  ask(command, values = {}, notes = {}) {
    return new Promise((resolve, reject) => {
      if (this.#socket?.readyState !== WebSocket.OPEN) return reject(refusal(LOST));
      this.#asked.set(++this.#keys, { resolve, reject, ...notes });
      this.#socket.send(JSON.stringify([this.#keys, command, values]));
    });
  }
}
