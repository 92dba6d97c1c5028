// A loop's state as it is kept outside Temporal: the doc set, and the snapshot from which `status` is read.

import { FORMAT } from '../../format.ts';
import type { Snapshot } from '../../home/snapshot.ts';
import { docFiles } from '../../loop/doc-set/files.ts';
import { textsOf } from '../../loop/doc-set/text-refs.ts';
import type { Loop } from '../../loop/schema/loop.ts';
import { doneText } from '../../loop/state/items.ts';
import { statusOf } from '../../loop/status/status.ts';
import type { Repository } from '../repository.ts';
import { readerOf } from './texts.ts';

/** On a pool, the snapshot is a file of the doc set. */
export const SNAPSHOT_FILE = 'status.json';

export async function recordingOf(repo: Repository, loop: Loop) {
  const texts = textsOf(loop);
  const read = await readerOf(repo, texts);

  /** A record that succeeds ends any run of failed ones, so they are left out unless given. */
  function snapshot(lag: string | null = null, records: Loop['faults']['records'] = null): Snapshot {
    const { revision, receipts } = loop;
    const writtenAt = Date.now();
    const status = { ...statusOf({ ...loop, faults: { ...loop.faults, records } }, read, writtenAt), lag };
    return { version: FORMAT, revision, writtenAt, receipts, status };
  }

  function docs(lag: string | null = null) {
    const forMirrors = loop.config.remote && { [SNAPSHOT_FILE]: JSON.stringify(snapshot(lag)) };
    return {
      files: { ...docFiles(loop, read), ...forMirrors },
      texts,
      message: `Record ${doneText(loop)} (${loop.phase.is})`,
    };
  }
  return { snapshot, docs };
}
