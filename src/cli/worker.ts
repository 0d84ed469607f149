import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type BlockWorkerData, serveBlocks } from "../threads/block-worker.js";
import { type JobQueue, takeJobs } from "../threads/job-queue.js";

const [port, work] = [parentPort as MessagePort, workerData as JobQueue | BlockWorkerData];
if (work.kind === "jobs") takeJobs(work).then((reports) => port.postMessage(reports));
else serveBlocks(work, port);
