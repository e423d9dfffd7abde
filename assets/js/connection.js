import { Emitter } from "./emitter.js";

const LOST = "the connection to Otherwords is lost; check that it is still running";
const RETRY_MS = 1000;

const refusal = (message) => Object.assign(new Error(message), { refused: true });

/**
 * The socket to the server. Emits "open", "close", and "frame" with each frame.
 * If a frame is missed it connects again, and whoever hears "open" asks for a snapshot.
 */
export class Connection extends Emitter {
  #socket;
  #asked = new Map();
  #keys = 0;

  connect() {
    const url = new URL("page/socket", document.baseURI);
    url.protocol = url.protocol.replace("http", "ws");
    const socket = new WebSocket(url);
    this.#socket = socket;
    let expected = 1;
    socket.onopen = () => this.emit("open");
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.number !== expected++) return socket.close();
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
    socket.onclose = () => {
      for (const { reject } of this.#asked.values()) reject(refusal(LOST));
      this.#asked.clear();
      this.emit("close", LOST);
      setTimeout(() => this.connect(), RETRY_MS);
    };
  }

  /** Run one of the server's commands. `notes` come back with its answer, in the frame. */
  ask(command, values = {}, notes = {}) {
    return new Promise((resolve, reject) => {
      if (this.#socket.readyState !== WebSocket.OPEN) return reject(refusal(LOST));
      this.#asked.set(++this.#keys, { resolve, reject, ...notes });
      this.#socket.send(JSON.stringify([this.#keys, command, values]));
    });
  }
}
