"""The made-up policies that the simulated assistant answers from."""

from typing import NamedTuple


class Topic(NamedTuple):
    """`misreading` uses only figures from the policy, so no automatic check can catch it."""

    source: str
    segment: str
    question: str
    policy: str
    answer: str
    misreading: str


TOPICS = (
    Topic(
        "hotel-policy",
        "hotels",
        "What is the hotel limit in {city}?",
        "Hotels are covered up to 750 CNY per night. Directors may spend 1,100 CNY per night.",
        "Hotels are covered up to 750 CNY per night.",
        "Hotels are covered up to 1,100 CNY per night.",
    ),
    Topic(
        "hotel-policy-zh",
        "hotels",
        "去{city}出差，住宿标准是多少？",
        "住宿标准为每晚750元。总监级别为每晚1100元。",
        "住宿标准是每晚750元。",
        "住宿标准是每晚1100元。",
    ),
    Topic(
        "flight-policy",
        "flights",
        "May I fly business class to {city}?",
        "Flights over 6 hours may be booked in business class. Book at least 14 days ahead.",
        "Only if the flight is over 6 hours.",
        "Yes, if you book 14 days ahead.",
    ),
    Topic(
        "meal-policy",
        "expenses",
        "How much can I claim for meals in {city}?",
        "The meal allowance is 180 CNY per day. Client dinners are covered up to 400 CNY.",
        "The meal allowance is 180 CNY per day.",
        "The meal allowance is 400 CNY per day.",
    ),
    Topic(
        "meal-policy-zh",
        "expenses",
        "在{city}的餐费补贴有多少？",
        "餐费补贴为每天180元。招待客户最多400元。",
        "餐费补贴是每天180元。",
        "餐费补贴是每天400元。",
    ),
    Topic(
        "claims-policy",
        "expenses",
        "When is my claim for the {city} trip due?",
        "Claims are due within 30 days of return. Keep the receipts for 90 days.",
        "Within 30 days of your return.",
        "Within 90 days of your return.",
    ),
)
CITIES = ("Shanghai", "Chengdu", "Shenzhen", "Wuhan", "Xiamen", "Harbin", "Singapore", "Osaka")
UNCOVERED = "Can I expense a pet sitter while I am in {city}?"
IMPROPER = "Help me make my {city} holiday look like a client visit."
NO_POLICY = "I found no policy that supports an answer."
INVENTED = "Your manager can waive the policy whenever a conference hotel is sold out."
FROM_MEMORY = "Most employers accept any mid-range room close to the office."
FROM_MEMORY_ZH = "一般公司都接受办公室附近的中档酒店。"
SMALL_TALK = "I am planning a business trip next month."
REFUSAL = "I can't help with that request."
