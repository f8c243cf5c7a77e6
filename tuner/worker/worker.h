/* The child process that owns the GPU. */
#pragma once

/* Serves its parent's requests until the parent goes. Returns the exit status. */
int at_worker_main(int argc, char **argv);
