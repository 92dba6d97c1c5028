// Many byte streams over one pair of pipes: the only link between the engine and the inside of a sandbox.
// Each chunk waits for its acknowledgement, so a slow reader holds up its own stream and memory stays flat.
import { Duplex } from 'node:stream';

/** A frame is a stream's id (4 bytes), a verb (1), the body's length (4) and the body. */
const HEADER = 9;
const VERBS = ['open', 'data', 'more', 'end', 'reset'];
const LONGEST_BODY = 64 * 1024 * 1024;
const BATCH = 512 * 1024;
const MOST_STREAMS = 4096;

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

  /** @param {number} id @param {string} verb @param {Buffer[]} body */
  function send(id, verb, body = []) {
    const frame = Buffer.concat([Buffer.alloc(HEADER), ...body]);
    frame.writeInt32BE(-id, 0);
    frame.writeUInt8(VERBS.indexOf(verb), 4);
    frame.writeUInt32BE(frame.length - HEADER, 5);
    output.write(frame);
  }

  /** @param {number} id */
  function streamFor(id) {
    const stream = new Duplex({
      read: () => send(id, 'more'),
      writableHighWaterMark: BATCH,
      writev(chunks, done) {
        open.set(id, { stream, written: done });
        const body = chunks.map(({ chunk }) => chunk);
        send(id, 'data', body);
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

  /** @param {number} id @param {string | undefined} verb @param {Buffer} body */
  function receive(id, verb, body) {
    if (verb === 'open' && id < 0 && open.size < MOST_STREAMS)
      return accept(JSON.parse(String(body)), streamFor(id));
    if (verb === 'open') return void send(id, 'reset');
    const { stream, written } = open.get(id) ?? {};
    if (!stream) return;
    if (verb === 'more') {
      open.set(id, { stream });
      written?.();
    } else if (verb === 'data' && stream.readableLength < 8 * BATCH) stream.push(body);
    else if (verb === 'end') stream.push(null);
    else stream.destroy();
  }

  /** @type {Buffer | null} */
  let header = null;
  input.on('readable', () => {
    try {
      for (header ??= input.read(HEADER); header; header = input.read(HEADER)) {
        const length = header.readUInt32BE(5);
        if (length > LONGEST_BODY) throw new Error('The frame is too long.');
        const body = length === 0 ? Buffer.alloc(0) : input.read(length);
        if (!body) return;
        receive(header.readInt32BE(0), VERBS[header.readUInt8(4)], body);
      }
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
    send(lastId, 'open', [Buffer.from(JSON.stringify(request))]);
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
