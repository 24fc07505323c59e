/* rbfhand/nano/inputs.py and crops.py explain each step, and a test holds the two together. */
#include "nano.h"

#include <math.h>
#include <string.h>

enum { PATCH = 24, CELLS = PATCH * PATCH, VOTES = 12, VOTE = 8 };
enum { RANGE = 63, PRESENT, RIGHT, SURE, OUTPUTS };

#define HAND 2.0f /* the log odds from which there is a hand */

typedef struct {
    float fx, fy, bulge;
} optics;

typedef struct {
    float across[3], along[3], ray[3], distance;
} crop;

static const optics NARROW = {30.735714f, 38.059138f, 0}, WIDE = {17.866579f, 18.897465f, 4};

static float clip(float value, float low, float high) { return value < low ? low : value > high ? high : value; }

static float output(const uint8_t *bytes, int at) { return (float)(bytes[at] - 128) / 32; }

static float chance(float log_odds) { return 1 / (1 + expf(-log_odds)); }

static uint8_t byte(float value) { return (uint8_t)(clip(value * 200, 0, 255) + 0.5f); }

/* Returns the contrast. */
static float levels(const float *values, int count, float warmest, float *room) {
    float limit = INFINITY;
    for (int round = 0; round < 3; round++) {
        float total = 0, first = values[0];
        int below = 0;
        for (int i = 0; i < count; i++) {
            if (values[i] <= limit) total += values[i] - first, below++;
        }
        limit = below ? first + total / (float)below : limit;
    }
    float contrast = fmaxf(warmest - limit, 2);
    *room = limit + 0.03f * contrast;
    return contrast;
}

static void show_whole(nano_work *work) {
    float warmest = work->image[0], room;
    for (int at = 0; at < IMAGE_PIXELS; at++) warmest = work->image[at] > warmest ? work->image[at] : warmest;
    float gain = 1 / levels(work->image, IMAGE_PIXELS, fminf(warmest, 38), &room);
    for (int at = 0; at < IMAGE_PIXELS; at++) work->net.maps[at] = byte((work->image[at] - room) * gain);
}

/* The finder's answer: image position, log range and heading. */
static void count_votes(const uint8_t *bytes, float answer[5]) {
    float votes[VOTES][5], total = 0;
    int best = 0;
    for (int k = 0; k < VOTES; k++) {
        const uint8_t *vote = bytes + VOTE * k;
        votes[k][0] = (float)(k % 4 * 8) + 3.5f + 4 * output(vote, 1);
        votes[k][1] = (float)(k / 4 * 8) + 3.5f + 4 * output(vote, 2);
        votes[k][2] = 0.4f * output(vote, 3);
        votes[k][3] = output(vote, 4);
        votes[k][4] = output(vote, 5);
        best = vote[0] > bytes[VOTE * best] ? k : best;
    }
    memset(answer, 0, 5 * sizeof *answer);
    for (int k = 0; k < VOTES; k++) {
        float x = votes[k][0] - votes[best][0], y = votes[k][1] - votes[best][1];
        if (x * x + y * y >= 9) continue;
        float weight = expf(9 * (output(bytes, VOTE * k) - output(bytes, VOTE * best)));
        for (int i = 0; i < 5; i++) answer[i] += weight * votes[k][i];
        total += weight;
    }
    for (int i = 0; i < 5; i++) answer[i] /= total;
}

static crop crop_at(const float answer[5], const optics *lens) {
    float a = (answer[0] - 15.5f) / lens->fx / (1 + lens->bulge), b = (answer[1] - 11.5f) / lens->fy / (1 + lens->bulge);
    float squared = a * a + b * b, roll = atan2f(answer[4], answer[3]), c = cosf(roll), s = sinf(roll);
    float reach = (lens->bulge + sqrtf(fmaxf(1 + (1 - lens->bulge * lens->bulge) * squared, 0))) / (1 + squared);
    float x = a * reach, y = b * reach, z = fmaxf(reach - lens->bulge, 0.15f), length = sqrtf(x * x + y * y + z * z);
    x /= length, y /= length, z /= length;
    float right[3] = {1 - x * x / (1 + z), -x * y / (1 + z), -x}, down[3] = {right[1], 1 - y * y / (1 + z), -y};
    crop made = {{0}, {0}, {x, y, z}, expf(answer[2]) * 11 * sqrtf(lens->fx * lens->fy)};
    for (int i = 0; i < 3; i++) {
        made.across[i] = right[i] * s - down[i] * c;
        made.along[i] = right[i] * c + down[i] * s;
    }
    return made;
}

/* The image where a point lands; `outside` becomes 1 past the frame. */
static float look_up(const float *image, const optics *lens, const float p[3], float *outside) {
    float depth = p[2] + (lens->bulge > 0 ? lens->bulge * sqrtf(p[0] * p[0] + p[1] * p[1] + p[2] * p[2]) : 0);
    float zoom = (1 + lens->bulge) / (depth > 1 ? depth : 1);
    float x = p[0] * zoom * lens->fx + 15.5f, y = p[1] * zoom * lens->fy + 11.5f;
    float u = clip(x, 0, IMAGE_COLUMNS - 1.001f), v = clip(y, 0, IMAGE_ROWS - 1.001f);
    const float *at = image + (int)v * IMAGE_COLUMNS + (int)u;
    *outside = clip(fabsf(x - u), clip(fabsf(y - v), 0, 1), 1);
    u -= (float)(int)u, v -= (float)(int)v;
    float upper = at[0] + u * (at[1] - at[0]), lower = at[IMAGE_COLUMNS] + u * (at[IMAGE_COLUMNS + 1] - at[IMAGE_COLUMNS]);
    return upper + v * (lower - upper);
}

/* Fills `patch` [CELLS][2], all but its corners, and the four `facts` that go there. */
static void sample(nano_work *work, const optics *lens, const crop *view, uint8_t *patch, uint8_t facts[4]) {
    float *values = work->scratch, skin = -INFINITY, room, outside, point[3];
    for (int at = 0; at < CELLS; at++) {
        float a = ((float)(at % PATCH) - 11.5f) * 11, b = ((float)(at / PATCH) - 11.5f) * 11;
        for (int i = 0; i < 3; i++) point[i] = a * view->across[i] + b * view->along[i] + view->distance * view->ray[i];
        values[at] = look_up(work->image, lens, point, &outside);
        patch[2 * at + 1] = byte(outside);
        if (fabsf(a) < 44 && fabsf(b) < 44 && values[at] > skin) skin = values[at];
    }
    float gain = 1 / levels(values, CELLS, skin, &room);
    for (int at = 0; at < CELLS; at++)
        patch[2 * at] = byte((values[at] - room) * gain * (1 - (float)patch[2 * at + 1] / 200));
    facts[0] = byte(90 / view->distance);
    facts[1] = byte(view->distance / lens->fx / IMAGE_COLUMNS);
    facts[2] = byte((skin - 22) / 16);
    facts[3] = byte(2 * gain);
}

static void show_patch(const uint8_t *patch, const uint8_t facts[4], int mirror, uint8_t *maps) {
    for (int row = 0; row < PATCH; row++) {
        for (int column = 0; column < PATCH; column++, maps += 2) {
            const uint8_t *cell = patch + 2 * (row * PATCH + (mirror ? PATCH - 1 - column : column));
            int corner = (row < 2 || row >= PATCH - 2) && (column < 2 || column >= PATCH - 2);
            maps[0] = cell[0];
            maps[1] = corner ? facts[2 * (row > 1) + (column > 1)] : cell[1];
        }
    }
}

static void estimate_cropped(const nano_model *model, const optics *lens, nano_work *work, nano_hand *hand) {
    uint8_t patch[2 * CELLS], facts[4], outputs[2][OUTPUTS];
    float answer[5];
    net_run(&model->finder, &work->net);
    count_votes(work->net.maps, answer);
    crop view = crop_at(answer, lens);
    sample(work, lens, &view, patch, facts);
    for (int mirror = 0; mirror < 2; mirror++) {
        show_patch(patch, facts, mirror, work->net.maps);
        net_run(&model->poser, &work->net);
        memcpy(outputs[mirror], work->net.maps, OUTPUTS);
    }
    float presence = 1.5f * (output(outputs[0], PRESENT) + output(outputs[1], PRESENT));
    if (presence <= HAND) return;
    int left = outputs[1][RIGHT] > outputs[0][RIGHT];
    const uint8_t *chosen = outputs[left];
    float farther = expf(0.2f * output(chosen, RANGE));
    for (int joint = 0; joint < 21; joint++) {
        float x = (left ? -40.0f : 40.0f) * output(chosen, 3 * joint), y = 40 * output(chosen, 3 * joint + 1);
        float z = 40 * output(chosen, 3 * joint + 2) + view.distance;
        for (int i = 0; i < 3; i++)
            hand->joints[joint][i] = farther * (x * view.across[i] + y * view.along[i] + z * view.ray[i]);
    }
    hand->present = 1;
    hand->side = 1 + left;
    hand->confidence = chance(presence) * chance(3 * output(chosen, SURE));
}

static void estimate_whole(const nano_model *model, int wide, nano_work *work, nano_hand *hand) {
    uint8_t *maps = work->net.maps;
    maps[0] = maps[1] = maps[IMAGE_COLUMNS] = maps[IMAGE_COLUMNS + 1] = wide ? 200 : 0;
    net_run(&model->poser, &work->net);
    if (3 * output(maps, 63) <= HAND) return;
    for (int k = 0; k < 63; k++)
        hand->joints[k / 3][k % 3] = 80 * output(maps, k) + (k % 3 < 2 ? 0.0f : wide ? 260.0f : 360.0f);
    hand->present = 1;
    hand->confidence = chance(3 * output(maps, 63));
}

void nano_estimate(const nano_model *model, const float frame[IMAGE_PIXELS], int lens, nano_work *work, nano_hand *hand) {
    memset(hand, 0, sizeof *hand);
    if (!clean_frame(frame, work->image, work->scratch)) return;
    show_whole(work);
    if (model->finder.count) estimate_cropped(model, lens == 110 ? &WIDE : &NARROW, work, hand);
    else estimate_whole(model, lens == 110, work, hand);
}
