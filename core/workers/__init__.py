"""Model workers. They read and propose, and never write."""
