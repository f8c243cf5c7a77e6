/* The child process that owns the GPU. */
#pragma once

/* Serves its parent's requests, and ends the process when the parent goes. */
int at_worker_main(int argc, char **argv);
