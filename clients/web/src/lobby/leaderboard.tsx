// A game's rated players.
import type { PlayerRating } from "@arbiter/rating_service_pb";
import { ratings, withKey } from "../api";
import { Choice, Headline, NextPage, Pending } from "../controls";
import { useLoaded } from "../hooks";
import { links } from "../links";
import { counted } from "../words";

const GAMES = { "color-clash": "Color Clash", clash: "Clash" };

interface Props {
  /** As RatingService names it. */
  game: string;
  playerKey?: string;
}

export function Leaderboard({ game, pageToken, playerKey }: Props & { pageToken: string }) {
  const { value, error } = useLoaded(
    (signal) => ratings.getLeaderboard({ game, pageToken }, withKey(playerKey, signal)),
    [],
    () => true,
  );
  const own = useOwnRating({ game, playerKey });
  if (!value) return <Pending error={error} />;
  return (
    <section class="panel narrow">
      <Headline>Leaderboard</Headline>
      <Choice
        label="Game"
        value={game}
        options={Object.keys(GAMES)}
        text={(game) => GAMES[game as keyof typeof GAMES]}
        onChange={(game) => location.assign(links.leaderboard(game))}
      />
      {own && <p role="status">{tellRating(own)}</p>}
      {value.ratings.length ? (
        <Table rows={value.ratings} ownId={own?.playerId} />
      ) : (
        <p class="muted">Nobody is rated yet.</p>
      )}
      <NextPage
        token={value.nextPageToken}
        link={(token) => links.leaderboard(game, token)}
        text="Next page"
      />
      <p class="muted">
        A score is the estimated skill less three times its uncertainty, so it rises as the estimate firms up.
        Only rated matches count, and guests cannot play them.
      </p>
    </section>
  );
}

function Table({ rows, ownId }: { rows: PlayerRating[]; ownId?: string }) {
  return (
    <table class="standings">
      <thead>
        <tr>
          <th>#</th>
          <th class="name">Player</th>
          <th>Score</th>
          <th>Matches</th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={row.playerId} aria-current={row.playerId === ownId}>
            <td>{row.rank}</td>
            <th scope="row" class="name">
              <bdi>{row.name.trim() || "Unnamed player"}</bdi>
            </th>
            <td>
              {row.score.toFixed(1)}
              <small>
                {row.rating.toFixed(1)} ± {row.uncertainty.toFixed(1)}
              </small>
            </td>
            <td>{row.matches}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** A result is counted a moment after its match ends, so this keeps asking. */
function useOwnRating({ game, playerKey }: Props): PlayerRating | undefined {
  const { value } = useLoaded(
    async (signal) => (playerKey ? ratings.getRating({ game }, withKey(playerKey, signal)) : undefined),
    [],
    Boolean,
  );
  return value?.rating;
}

function tellRating({ score, matches, rank }: PlayerRating): string {
  if (!matches) return "You have no rating in this game yet.";
  return `Your score is ${score.toFixed(1)} after ${counted(matches, "rated match", "rated matches")}${rank ? `, in place ${rank}` : ""}.`;
}

export function OwnRating(props: Props) {
  const rating = useOwnRating(props);
  return (
    <p role="status">
      {rating && tellRating(rating)} <a href={links.leaderboard(props.game)}>Leaderboard</a>
    </p>
  );
}
