import { defineConfig } from "vitest/config";

// Generous, because tests start processes on machines that may be busy. No test measures time.
const shared = { testTimeout: 300_000, hookTimeout: 300_000, setupFiles: ["test/support/scratch-home.ts"] };

export default defineConfig({
  test: {
    maxWorkers: 2,
    // Counts what runs inside the test process, and not what a test reaches by starting the command.
    coverage: { include: ["src/**/*.ts"], reporter: ["text-summary", "html"] },
    projects: [
      // Loading the source and the tokenizers anew takes longer than most files' tests. So the files share a process,
      // and each has to put back what it changes there, such as the working directory.
      {
        test: {
          ...shared,
          name: "main",
          isolate: false,
          include: ["test/**/*.test.ts"],
          exclude: ["test/{clients,spark}/**"],
        },
      },
      { test: { ...shared, name: "spark", include: ["test/spark/**/*.test.ts"] } },
      { test: { ...shared, name: "clients", include: ["test/clients/**/*.test.ts"] } },
    ],
  },
});
