"""What a change did to a test. A check and Compare both ask `judging`."""
