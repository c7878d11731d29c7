// A game's rated players.
import type { PlayerRating } from "clash-arbiter/v1/rating_service_pb";
import { ratings } from "../api";
import { Choice, Headline, NextPage, Pending } from "../controls";
import { useLoaded } from "../hooks";
import { links } from "../links";
import type { Me } from "../session";
import { counted, playerName } from "../words";

const GAMES = { "color-clash": "Color Clash", clash: "Clash" };

interface Props {
  /** As RatingService names it. */
  game: string;
  /** A season. Empty: the game's main pool. */
  pool: string;
  me?: Me;
}

const TOP = "top";
const PAGE_SIZE = 25;

export function Leaderboard({ game, pool, me, page }: Props & { page: string }) {
  async function read(signal: AbortSignal) {
    const own = me && (await ratings.getRating({ game, pool }, { signal })).rating;
    const place = page
      ? { pageToken: page === TOP ? "" : page }
      : { aroundPlayerId: own?.matches ? own.playerId : "" };
    return {
      own,
      ...(await ratings.getLeaderboard({ game, pool, pageSize: PAGE_SIZE, ...place }, { signal })),
    };
  }
  const { value, error } = useLoaded(read, [], () => true);
  const listed = useLoaded((signal) => ratings.listRatingPools({ game }, { signal }), []);
  if (!value) return <Pending error={error} />;
  const pools = [...new Set([pool, ...(listed.value?.pools.map(({ name }) => name) ?? []), ""])];
  const { own } = value;
  const link = (token: string) => links.leaderboard(game, pool, token);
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
      {pools.length > 1 && (
        <Choice
          label="Season"
          value={pool}
          options={pools}
          text={(name) => name || "All-time ratings"}
          onChange={(name) => location.assign(links.leaderboard(game, name))}
        />
      )}
      {own && <p role="status">{tellRating(own)}</p>}
      {value.ratings.length ? (
        <Table rows={value.ratings} ownId={own?.playerId} />
      ) : (
        <p class="muted">Nobody is rated yet.</p>
      )}
      <div class="row">
        <NextPage token={value.previousPageToken && TOP} link={link} text="The top" />
        <NextPage token={value.previousPageToken} link={link} text="Previous page" />
        <NextPage token={value.nextPageToken} link={link} text="Next page" />
      </div>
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
              <bdi>{playerName(row.name, row.playerId)}</bdi>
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

function tellRating({ score, matches, rank }: PlayerRating): string {
  if (!matches) return "You have no rating in this game yet.";
  return `Your score is ${score.toFixed(1)} after ${counted(matches, "rated match", "rated matches")}${rank ? `, in place ${rank}` : ""}.`;
}

/** A result is counted a moment after its match ends, so this keeps asking. */
export function OwnRating({ game, pool }: Props) {
  const rating = useLoaded((signal) => ratings.getRating({ game, pool }, { signal }), [], Boolean).value
    ?.rating;
  return (
    <p role="status">
      {rating && tellRating(rating)} <a href={links.leaderboard(game, pool)}>Leaderboard</a>
    </p>
  );
}
