"""What all BabyAI levels share: instructions, their wording, and the verifier."""
