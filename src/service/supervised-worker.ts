// The program that the supervisor starts in the worker's seat.
import { work } from '../worker.ts';
import { serviceEndpoint } from './endpoint.ts';
import { surviveFullLog } from './logs.ts';
import { lastOccupant } from './seats.ts';

surviveFullLog();
await work(await serviceEndpoint(lastOccupant('worker')?.ports));
// Whatever an activity left open must not keep the seat from the next worker.
process.exit();
