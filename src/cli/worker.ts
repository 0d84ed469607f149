import { parentPort, workerData } from "node:worker_threads";
import { takeJobs } from "../pipeline/take-jobs.js";

takeJobs(workerData).then((reports) => parentPort?.postMessage(reports));
