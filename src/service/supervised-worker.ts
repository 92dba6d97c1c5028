// The program that the supervisor starts in the worker's seat.
import { workForHome } from '../worker.ts';
import { LOCK_DESCRIPTOR, lastLockHolder, startHeartbeat } from './process/locks.ts';
import { ignoreLogWriteErrors } from './process/logs.ts';
import { serviceEndpoint } from './temporal/endpoint.ts';

ignoreLogWriteErrors();
startHeartbeat(LOCK_DESCRIPTOR);
await workForHome(await serviceEndpoint(lastLockHolder('worker')?.ports));
// Whatever an activity left open must not keep the seat from the next worker.
process.exit();
