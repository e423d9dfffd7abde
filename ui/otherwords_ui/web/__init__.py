"""The web app: the Gradio page, and the socket that keeps it up to date."""
