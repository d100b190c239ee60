// A client of hopsolve.v1.SolverService. Messages are plain objects, with the protos' fields in camelCase.
import { readFileSync } from "node:fs";
import { endianness } from "node:os";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const definition = loadSync("hopsolve/v1/service.proto", {
  includeDirs: [fileURLToPath(new URL("../../protos", import.meta.url))],
  defaults: true,
  enums: String,
  longs: String, // a seed may not fit in a number
});
const { SolverService } = grpc.loadPackageDefinition(definition).hopsolve.v1;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\]):\d+$/;

/** Packs equally long rows, as arrays or typed arrays, into a Matrix of bytes. */
export function matrix(rows) {
  const columns = rows[0]?.length ?? 0;
  const values = new Float64Array(rows.length * columns);
  rows.forEach((row, at) => {
    if (row.length !== columns) throw new RangeError(`row ${at} has ${row.length} values; expected ${columns}`);
    values.set(row, at * columns);
  });
  const data = Buffer.from(values.buffer);
  return { rows: rows.length, columns, data: endianness() === "LE" ? data : data.swap64() };
}

export class Client {
  #stub;
  #metadata = new grpc.Metadata();

  constructor(
    address = process.env.HOPSOLVE_SERVER || "127.0.0.1:50051",
    {
      token = process.env.HOPSOLVE_TOKEN,
      caFile = process.env.HOPSOLVE_CA_FILE,
      certFile = process.env.HOPSOLVE_CERT_FILE,
      keyFile = process.env.HOPSOLVE_KEY_FILE,
    } = {},
  ) {
    const target = address.replace(/^tls:\/\//, "");
    const pems = [caFile, keyFile, certFile].map((file) => (file ? readFileSync(file) : null));
    const tls = target !== address || pems.some(Boolean);
    if (token && !tls && !LOOPBACK.test(target)) {
      throw new Error("beyond loopback a token needs TLS: use tls:// or caFile");
    }
    if (token) this.#metadata.set("authorization", `Bearer ${token}`);
    const credentials = tls ? grpc.credentials.createSsl(...pems) : grpc.credentials.createInsecure();
    this.#stub = new SolverService(target, credentials, { "grpc.max_receive_message_length": -1 });
  }

  /** Calls any method that has one reply. `callOptions` are gRPC's, such as `deadline`. */
  call(method, request = {}, callOptions = {}) {
    return new Promise((resolve, reject) => {
      this.#stub[method](request, this.#metadata, callOptions, (error, reply) =>
        error ? reject(error) : resolve(reply),
      );
    });
  }

  async solve(problem, options, callOptions) {
    return (await this.call("Solve", { problem, options }, callOptions)).result;
  }

  /** Yields `{ improvement }` any number of times, then `{ result }`. Leaving the loop stops the solve. */
  async *stream(problem, options, callOptions = {}) {
    const call = this.#stub.StreamSolve({ problem, options }, this.#metadata, callOptions);
    call.on("error", () => {}); // the cancel below is reported as an error, when the loop no longer listens
    try {
      yield* call;
    } finally {
      call.cancel();
    }
  }

  /** Returns the job's id. Sending the same `requestId` again returns the same job. */
  async submit(problem, options, requestId) {
    return (await this.call("SubmitJob", { problem, options, requestId })).job.id;
  }

  /** Waits for a job to end. */
  async result(id, callOptions) {
    const { job } = await this.call("GetJob", { id, wait: true }, callOptions);
    if (job.state === "JOB_STATE_FAILED") throw new Error(`job ${id} failed: ${job.error}`);
    return job.result;
  }

  close() {
    this.#stub.close();
  }
}
