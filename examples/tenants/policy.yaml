# What any tenant's code may be given. It has no network and no files of the server's.
callbacks: ["127.0.0.1"]
scripts: { maxTimeoutMs: 5000, maxCpuTimeMs: 1000, heapLimitMb: 64, concurrency: 32, queue: 128 }
