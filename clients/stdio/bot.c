// A stdio bot for both games, with no dependencies. Build it with: cc -o bot bot.c
//
// A prompt has no spaces between its tokens, so this bot finds a key by searching for its text.
// A bot that reads more of the view will want a JSON library.
#define _POSIX_C_SOURCE 200809L
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DECK_SIZE = 5 };

// What follows the next `key` in `text`, or NULL.
static const char *after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    return found ? found + strlen(key) : NULL;
}

// The length of a JSON string's contents. Names of moves and ids of cards have no escapes.
static int length_of(const char *string) { return (int)strcspn(string, "\""); }

// Color Clash: the playable cards are listed first, and then the draw or the pass.
static void play_first(const char *moves) { printf("%.*s\n", length_of(moves), moves); }

// Clash: fields the five cards of the lowest tier and stage.
static void field_cheapest(const char *catalog) {
    struct card { const char *id; int cost; } deck[DECK_SIZE];
    for (int lane = 0; lane < DECK_SIZE; lane++) deck[lane] = (struct card){"", INT_MAX};

    const char *id = catalog, *tier = catalog, *stage = catalog;
    while ((id = after(id, "\"id\":\""))) {
        tier = after(tier, "\"tier\":");
        stage = after(stage, "\"stage\":");
        struct card held = {id, 10 * atoi(tier) + atoi(stage)};
        for (int lane = 0; lane < DECK_SIZE; lane++) {
            if (held.cost < deck[lane].cost) {
                struct card dearer = deck[lane];
                deck[lane] = held;
                held = dearer;
            }
        }
    }

    printf("{\"deck\":{\"cards\":[");
    for (int lane = 0; lane < DECK_SIZE; lane++)
        printf("%s{\"cardId\":\"%.*s\"}", lane ? "," : "", length_of(deck[lane].id), deck[lane].id);
    printf("]}}\n");
}

int main(void) {
    char *prompt = NULL;
    size_t size = 0;
    while (getline(&prompt, &size, stdin) > 0) {
        const char *moves = after(prompt, "\"legalMoves\":[\"");
        if (moves)
            play_first(moves);
        else
            field_cheapest(after(prompt, "\"catalog\":["));
        // Without this, the answer would wait in a buffer until the bot's time ran out.
        fflush(stdout);
    }
    free(prompt);
    return 0;
}
