// The worker process that the supervisor starts. A running supervisor of an older release also uses this path.
import { workForHome } from '../worker.ts';
import { ignoreLogWriteErrors } from './process/files.ts';
import { LOCK_DESCRIPTOR, lastLockHolder, startHeartbeat } from './process/locks.ts';
import { serviceEndpoint } from './temporal/endpoint.ts';

ignoreLogWriteErrors();
startHeartbeat(LOCK_DESCRIPTOR);
await workForHome(await serviceEndpoint(lastLockHolder('worker')?.ports));
// Exit explicitly, so that a handle left open by an activity cannot keep the lock from the next worker.
process.exit();
