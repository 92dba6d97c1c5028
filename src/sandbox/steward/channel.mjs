// Many byte streams over one pair of pipes: the only link between the engine and the inside of a sandbox.
// Each chunk waits for its acknowledgement, so a slow reader holds up its own stream and memory stays flat.
import { Duplex } from 'node:stream';

const LONGEST_FRAME = 64 * 1024 * 1024;
const MOST_STREAMS = 4096;
const FULL_BUFFER = 4 * 1024 * 1024;

/**
 * @param {import('node:stream').Readable} input
 * @param {import('node:stream').Writable} output
 * @param {(request: unknown, stream: Duplex) => void} accept Called for each stream that the other side opens.
 * @returns {(request: object) => Duplex} Opens a stream.
 */
export function openChannel(input, output, accept) {
  /** @type {Map<number, { stream: Duplex, written?: () => void }>} The other side's ids are negative here. */
  const open = new Map();
  let lastId = 0;

  /** @param {number} id @param {string} verb @param {unknown} [body] */
  const send = (id, verb, body) => output.write(`${JSON.stringify([-id, verb, body])}\n`);

  /** @param {number} id */
  function streamFor(id) {
    const stream = new Duplex({
      read: () => send(id, 'more'),
      write(chunk, _encoding, done) {
        open.set(id, { stream, written: done });
        send(id, 'data', chunk.toString('base64'));
      },
      final(done) {
        send(id, 'end');
        done();
      },
      destroy(error, done) {
        open.delete(id);
        if (!stream.readableEnded || !stream.writableFinished) send(id, 'reset');
        done(error);
      },
    });
    open.set(id, { stream });
    return stream.on('error', () => {});
  }

  /** @param {string} line */
  function receive(line) {
    const [id, verb, body] = JSON.parse(line);
    if (verb === 'open' && id < 0 && open.size < MOST_STREAMS) return accept(body, streamFor(id));
    if (verb === 'open') return void send(id, 'reset');
    const { stream, written } = open.get(id) ?? {};
    if (!stream) return;
    if (verb === 'more') {
      open.set(id, { stream });
      written?.();
    } else if (verb === 'data' && stream.readableLength < FULL_BUFFER)
      stream.push(Buffer.from(body, 'base64'));
    else if (verb === 'end') stream.push(null);
    else stream.destroy();
  }

  let partial = '';
  input.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
    const lines = text.split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    try {
      if (partial.length > LONGEST_FRAME) throw new Error('The frame is too long.');
      lines.forEach(receive);
    } catch {
      // The far end runs beside untrusted code. Nonsense from it closes the channel and harms nothing else.
      input.destroy();
    }
  });
  input.on('close', () => {
    for (const { stream } of open.values()) stream.destroy();
  });
  output.on('error', () => {});

  return (request) => {
    const stream = streamFor(++lastId);
    send(lastId, 'open', request);
    return input.destroyed ? stream.destroy() : stream;
  };
}

/** Joins two connections, keeping half-closes. A broken one ends the other.
 * @param {Duplex} one @param {Duplex} other */
export function splice(one, other) {
  /** @param {Duplex} from @param {Duplex} to */
  const forward = (from, to) => {
    from.on('error', () => {}).pipe(to);
    from.on('close', () => from.readableEnded || to.destroy());
    from.on('close', () => to.resume());
  };
  forward(one, other);
  forward(other, one);
}
