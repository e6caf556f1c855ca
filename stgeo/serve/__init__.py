"""stfX's two HTTP services: storyboards, and the registration of pairs."""
