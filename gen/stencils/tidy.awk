# Tidies the stencils' assembly. The compiler often branches to a lone jump to a hole and puts that jump last, where
# the stitcher wants the jump to the next operation. Here such branches go straight to the hole.

function flush(    i, dead) {
    for (i = 1; i < count; i++)
        if (line[i] ~ /^\.LBB[0-9_]+:/ && line[i + 1] ~ /^\tjmp\thole_/) {
            split(line[i + 1], word, /[ \t]+/)
            hole[substr(line[i], 1, index(line[i], ":") - 1)] = word[3]
        }
    for (i = 1; i <= count; i++) {
        split(line[i], word, /[ \t]+/)
        if (word[2] ~ /^j/ && word[3] in hole) line[i] = "\t" word[2] "\t" hole[word[3]]
        if (substr(line[i], 1, index(line[i], ":") - 1) in hole) continue
        if (!(dead && word[2] == "jmp")) print line[i]
        dead = word[2] == "jmp"
    }
    count = 0
}

/^\t\.section/ { flush() }
!/^[ \t]*#/ { line[++count] = $0 }
END { flush() }
