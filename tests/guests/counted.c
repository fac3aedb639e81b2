// Built for Hexagon and for the host, whose gcov says how often each line and function ran.
// clang-format off
int total;

int never_called(int x) {
    return x + 1;
}

int square(int x) {
    return x * x;
}

int factorial(int n) {
    if (n < 2)
        return 1;
    return n * factorial(n - 1);
}

int main(void) {
    for (int i = 0; i < 1000; i++) {
        if (i % 4 == 0)
            total += square(i) + square(2);
        else
            total -= i;
        if (i < 0)
            total = never_called(i);
    }
    for (int i = 0; i < 7; i++) total += i;
    for (int i = 0; i < 6; i++) if (i & 1) total++; else total += square(i);
    int left = 30;
    while (left) {
        left -= 3;
        total += factorial(5);
    }
    return 0;
}
