# Programs with a known answer.
