// Stands in for the library that CUPTI loads by name.
extern "C" void is_stand_in()
{
}
