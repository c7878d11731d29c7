def main() -> None:
    # Only now, since every worker process imports the command's script, and needs none of this.
    from arbiter.cli import main as run

    run()


if __name__ == "__main__":
    main()
