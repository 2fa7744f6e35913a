#!/usr/bin/env node
// kubectl runs a program named kubectl-accelens for `kubectl accelens …`, which stands for `accelens cluster …`.
process.argv.splice(2, 0, "cluster");
await import("./main.ts");
