// What front ends need of the service.
export { type ServiceStatus, serviceStatus, startService, stopService } from '../service/control.ts';
export { installService } from '../service/install.ts';
