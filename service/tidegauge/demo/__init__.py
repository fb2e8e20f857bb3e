"""A simulated travel-policy assistant, to see Tidegauge at work. No model or person is involved."""
