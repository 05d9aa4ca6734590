"""What ran: environments, runs, jobs, leases, results and each test's state."""
